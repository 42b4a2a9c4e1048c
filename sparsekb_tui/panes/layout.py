"""The panes, grouped by what a user does in them, and the questions that the Ask pane answers."""

from typing import NamedTuple


class PaneEntry(NamedTuple):
    key: str
    # The name of its class and, in lower case, of its file. It is loaded when it is first shown.
    title: str
    about: str


GROUPS = {
    "Prepare": [
        PaneEntry("1", "Data", "Import or download vectors and graphs"),
        PaneEntry("2", "Runs", "Build dictionaries, and choose among them"),
    ],
    "Browse": [
        PaneEntry("3", "Bases", "List a run's bases with their labels"),
        PaneEntry("4", "Explore", "Follow a word, concept or base"),
        PaneEntry("5", "Paths", "See how the graph joins words"),
    ],
    "Score and improve": [
        PaneEntry("6", "Evaluation", "Compare runs' scores, and see which is best"),
        PaneEntry("7", "Enrich", "Improve vectors with a graph"),
    ],
    "Ask": [
        PaneEntry("8", "Read", "Type a sentence, and see which bases fire on each word"),
        PaneEntry("9", "Ask", "Compare models, probe bases, steer, explain a prediction"),
    ],
}
PANES = {entry.title: entry for entries in GROUPS.values() for entry in entries}


class Question(NamedTuple):
    text: str
    # A subclass of `Page` as `file:Class` in this package, where the answer needs keys or widgets of its own.
    page: str = "page:Page"


# By command.
QUESTIONS = {
    "diff": Question("What does one run have that another lacks?", "answers:DiffPage"),
    "study": Question("Which dictionary is best, and is that significant?", "answers:StudyPage"),
    "contrast": Question("Which bases tell my classes, or two sets of words, apart?", "answers:ContrastPage"),
    "profile": Question("How do these words use these bases?"),
    "edit": Question("What happens to the vectors if I remove some bases?"),
    "why": Question("Why are two words or sentences close?"),
    "steer": Question("What does the model say if I add a base or a concept?", "steer:SteerPage"),
    "attribute": Question("Which bases made the model expect this word?"),
    "match": Question("Where in my text do the rules say that bases fire?", "answers:MatchPage"),
    "senses": Question("How well do the bases tell word senses apart?"),
    "similarity": Question("How well do vectors agree with people's ratings?"),
}
