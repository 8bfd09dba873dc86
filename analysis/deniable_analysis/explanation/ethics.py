"""What an ethics board needs to know about one survey."""

from deniable_client import Survey

from .design_notes import caveats, chosen, gives_up
from .words import Section, some


def ethics_sheet(survey: Survey) -> list[Section]:
    """The sheet's text. `explain(survey).answers` has the table of questions that goes with it."""
    return [
        Section("How answers are protected", (_METHOD, *chosen(survey))),
        Section("What leaves the device", _sent(survey)),
        Section("What is stored", _stored(survey)),
        Section("The guarantee", (_GUARANTEE, *gives_up(survey))),
        Section("Its limits", (*caveats(survey), *_limits(survey))),
    ]


_METHOD = (
    "The respondent's own device adds chance to each answer before anything is sent. The amount of chance is "
    "known, so shares and means of the whole group can be estimated, while each person can deny what their "
    "report says. There is no free-text or unrandomized question, and the design cannot change once the "
    "survey is open."
)
_GUARANTEE = (
    "The design gives local differential privacy: whatever a report says, it is at most e to the power of "
    "epsilon times as likely under one true answer as under another. This holds even if the collector knows "
    "who sent the report, and even if the database is stolen or subpoenaed. Each device works out epsilon "
    "for itself from the published design, and randomizes once: a retry sends the same report."
)


def _sent(survey: Survey) -> tuple[str, ...]:
    length = survey.codec.byte_length
    lines = [
        "No true answer. One report is sent, and nothing at all between loading the page and submitting.",
        f"The report holds {length:,} byte{'s' * (length > 1)} of randomized "
        "answers, the same length for everyone, a random id that lets a retry count once, and the design's "
        'fingerprint. "No answer" and "does not apply" are randomized like any other answer.',
    ]
    if len(survey.forms) > 1:
        lines.append("The report shows which form the device drew. That draw comes before any answer.")
    if survey.groups:
        lines.append(
            f"The respondent's group ({some(survey.groups)}) is sent as it is, without randomization."
        )
    if survey.access == "invitation":
        lines.append("The single-use invitation is sent with the report, so that it can be marked as used.")
    lines.append(
        "As with any website, the server and the network see the device's address while it connects."
    )
    return tuple(lines)


def _stored(survey: Survey) -> tuple[str, ...]:
    lines = [
        f"On the server: each report's randomized bits{', group' * bool(survey.groups)} and random id, and "
        "running counts. No IP address, browser details, time of arrival, sequence number or respondent "
        "cookie is kept, in the database or in a log. Exports carry no report ids and are sorted by content.",
        "On the device: the randomized report, and the epsilon spent with this collector. True answers are "
        "never saved.",
    ]
    if survey.access == "invitation":
        lines.append("Whether an invitation was used is stored apart from the reports, with no link to them.")
    return tuple(lines)


def _limits(survey: Survey) -> tuple[str, ...]:
    access = (
        "Whoever holds the invitation links can learn who took part, though not what they answered."
        if survey.access == "invitation"
        else "Anyone with the link can respond, more than once. Only invitations stop fake respondents."
    )
    return (
        "Epsilon is the guarantee. Storing nothing that identifies a respondent is a second line of defence, "
        "which someone who watches the live server can get around.",
        "Whoever serves the page could serve other code. An app that bundles the client is safe from that.",
        "A browser whose storage is cleared forgets that it has answered. Answering again, or in a later "
        "wave, adds to the epsilon spent.",
        access,
        "Time spent and quitting part-way are not randomized.",
        "Answers that go together, such as two questions on one habit, are protected only by the bound for "
        "the whole report.",
        "Facts about the population still come through. If most of a group gives one answer, that says "
        "something about each member, whether or not they took part.",
        "The method gives respondents deniability. It does not promise that they answer more honestly.",
    )
