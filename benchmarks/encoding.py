"""Time the encoder beside SPAMS's lasso, on the dictionary of each method, and compare their objectives.

    python -m benchmarks.encoding VECTORS [--words 50000] [--methods dlsc kmeans gmpo]

Both times cover the Gram matrix and end with sparse codes. Each is the best of three runs, taken in turn.
"""

from operator import itemgetter
from pkgutil import resolve_name

from benchmarks.peers import Spams, command_line, fastest_spams, prepare, problem_of, timed
from engine.coding.alternation import objective
from engine.coding.lasso_solver import LassoSolver
from engine.coding.settings import METHODS
from engine.core.arrays import Floats
from engine.core.progress import Progress

TRIAL_WORDS = 2_000
REPEATS = 3


def compare(method: str, words: Floats, dictionary: Floats, penalty: float, spams: Spams) -> None:
    our_runs, peer_runs = [], []
    for _ in range(REPEATS):
        our_runs.append(timed(lambda: LassoSolver(dictionary).encode(words, penalty)))
        peer_runs.append(spams.lasso(words, dictionary, penalty))
    our_seconds, our_codes = min(our_runs, key=itemgetter(0))
    peer_seconds, peer_codes = min(peer_runs, key=itemgetter(0))
    ours, theirs = (objective(words, codes, dictionary, penalty) for codes in (our_codes, peer_codes))
    print(
        f"{method}: {our_seconds / len(words) * 1e6:.1f} µs a word against {peer_seconds / len(words) * 1e6:.1f} µs, "
        f"{peer_seconds / our_seconds:.1f}× as fast. Objective {ours:.6f} against {theirs:.6f} "
        f"({ours / theirs - 1:+.6%}). "
        f"Nonzeros {our_codes.nnz / len(words):.2f} against {peer_codes.nnz / len(words):.2f}."
    )


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--words", type=int, default=50_000, help="how many random words to encode")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["dlsc", "kmeans", "gmpo"])
    arguments = parser.parse_args()
    problem = problem_of(prepare(arguments), arguments.bases, arguments.penalty)
    words = problem.probe(arguments.words)
    for method in arguments.methods:
        dictionary = resolve_name(METHODS[method])(problem, Progress()).dictionary

        def trial(spams: Spams, dictionary: Floats = dictionary) -> tuple[float, float]:
            seconds, codes = spams.lasso(words[:TRIAL_WORDS], dictionary, arguments.penalty)
            return seconds, objective(words[:TRIAL_WORDS], codes, dictionary, arguments.penalty)

        spams = fastest_spams(trial, agreement=1e-4)
        compare(f"{method} (SPAMS: {spams})", words, dictionary, arguments.penalty, spams)


if __name__ == "__main__":
    main()
