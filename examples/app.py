"""Ask a survey's questions in a terminal and send one randomized report.

Usage: python app.py SERVER SURVEY [STATE_DIR]
"""

import sys

from deniable_client import Client, DeniableError, Question
from deniable_client.questions import translate


def ask(question: Question) -> object:
    options = ["yes", "no"] if question.type == "yes_no" else list(question.choices)
    hint = f"{question.edges[0]:g} to {question.edges[-1]:g}" if question.edges else ", ".join(options)
    typed = input(f"{translate(question.text)} ({hint}) ").strip()
    if question.type == "multi_choice":
        return [option.strip() for option in typed.split(",") if option.strip()]
    if not typed:
        return None
    return float(typed) if question.type == "number" else typed


def main(server: str, survey_id: str, state_dir: str = "~/.deniable-example") -> None:
    client = Client(server, budget=11, state_dir=state_dir)
    client.flush()
    print("Answer truthfully. This device adds the noise.")
    answers = {question.id: ask(question) for question in client.questions(survey_id)}
    receipt = client.submit(survey_id, answers)
    print(f"\n{receipt.status}: {receipt.report.to_json()}")
    print(f"This device has spent epsilon {client.spent():.2f} of {client.budget}.")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except (DeniableError, ValueError) as error:
        sys.exit(str(error))
