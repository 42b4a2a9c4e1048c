"""Tokens as people read them."""

from engine.core.tables import Column

# People see the name, and scripts get the token's own text too.
TOKEN = [
    Column("token", "token", hidden=True),
    Column("name", "Token", help="A hyphen marks a piece with no space before it."),
]
TOKEN_ID = Column("token_id", "token_id", "int", hidden=True)


def token_name(text: str) -> str:
    """From its text, which has a space in front if it starts a word."""
    if text.isspace():
        return text.replace(" ", "␣")
    return f"-{text}" if text[0].isalnum() else text.removeprefix(" ")
