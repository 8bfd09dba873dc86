"""The console's own wording."""

from deniable_client.channel import at_most

TYPE_NAMES = {
    "yes_no": "Yes or no",
    "choice": "Choose one",
    "multi_choice": "Tick all that apply",
    "scale": "Scale",
    "number": "Number",
}
# Only suggestions: any language code works.
LANGUAGE_NAMES = {
    "ar": "Arabic",
    "bn": "Bengali",
    "zh": "Chinese",
    "nl": "Dutch",
    "en": "English",
    "fr": "French",
    "de": "German",
    "he": "Hebrew",
    "hi": "Hindi",
    "id": "Indonesian",
    "it": "Italian",
    "ja": "Japanese",
    "ko": "Korean",
    "fa": "Persian",
    "pl": "Polish",
    "pt": "Portuguese",
    "ru": "Russian",
    "es": "Spanish",
    "sw": "Swahili",
    "tr": "Turkish",
    "uk": "Ukrainian",
    "ur": "Urdu",
    "vi": "Vietnamese",
}


def language_code(typed: str) -> str:
    """People type a language's name as readily as its code."""
    return next((code for code, name in LANGUAGE_NAMES.items() if name.lower() == typed.lower()), typed)


def epsilon_text(epsilon: float) -> str:
    return at_most(epsilon, 3)
