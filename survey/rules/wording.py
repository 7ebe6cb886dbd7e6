"""Every word on a participant's page that is not the study's own text."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from survey.rules.formats import decimal_sign
from survey.rules.schema import Name, Schema, added

PROFILE_HEADINGS = tuple(
    f"{nth}_profile" for nth in ("first", "second", "third", "fourth", "fifth")
)


class Wording(Schema):
    """Snapshots' hashes rest on these defaults, so a recruiter replaces those that name another."""

    language: Annotated[str, StringConstraints(pattern=r"^[a-z]{2,3}(-[A-Za-z0-9]{2,8})*$")] = "en"
    direction: Literal["ltr", "rtl"] = "ltr"

    agree: Name = "I agree to take part"
    decline: Name = "I do not agree"
    next: Name = "Continue"
    instructions_title: Name = "Instructions"
    questions_title: Name = "About you"
    progress: Name = "Page {number} of {total}"
    optional: Name = "(optional)"
    keyboard_hint: Name = "Keyboard: number keys answer each question in turn, and Enter continues."
    attention_check: Name = "This is an attention check. Please choose “{answer}”."
    slider: Name = added("Slider")
    slider_unset: Name = added("No answer yet")
    prefer_not_to_say: Name = added("Prefer not to say")
    answer_each_row: Name = added("Choose an answer in each row.")
    tick_all: Name = added("Tick all that apply.")
    tick_one: Name = added("Tick at least one answer.")
    tick_alone: Name = added("“{answer}” cannot be ticked with another answer.")
    specify: Name = added("Please say what")
    specify_missing: Name = added("Please say what, in up to 1,000 characters.")
    rank_hint: Name = added("Give each a place. 1 comes first.")
    rank_each: Name = added("Give each a different place.")
    follows: Name = added("Your answer above adds this.")
    practice: Name = added("This case is for practice. Your answers to it do not count.")
    first_profile: Name = added("Profile A")
    second_profile: Name = added("Profile B")
    third_profile: Name = added("Profile C")
    fourth_profile: Name = added("Profile D")
    fifth_profile: Name = added("Profile E")
    neither: Name = added("None of these")
    anchor: Name = added("Reference case")
    first_case: Name = added("Case A")
    second_case: Name = added("Case B")
    alike: Name = added("Yes")
    not_alike: Name = added("No")
    comprehension_title: Name = added("Questions about the instructions")
    comprehension_retry: Name = added(
        "Not all your answers were right. Please read the instructions again, and try once more."
    )
    comprehension_failed: Name = added("Not all your answers were right. The right answers are:")
    comprehension_out: Name = added(
        "Your answers about the instructions were not all right after two tries, so the study "
        "ends here for you."
    )
    brier_rule: Name = added(
        "The chances that you give earn a bonus of up to {most} for each case. The nearer a chance "
        "is to what really happened, the more it earns. If you say 80%, you get 96% of that amount "
        "where it happened, and 36% where it did not. Saying 50% always gets you 75% of it. You "
        "can expect to earn the most by giving the chance that you really believe."
    )

    error: Name = "Error:"
    choose_answer: Name = "Choose an answer."
    enter_number: Name = "Enter a number."
    enter_number_from: Name = "Enter a number, {minimum} or more."
    enter_number_up_to: Name = "Enter a number, {maximum} or less."
    enter_number_between: Name = "Enter a number from {minimum} to {maximum}."
    enter_text: Name = "Enter an answer of up to 1,000 characters."
    not_saved: Name = "Your answers could not be saved just now. They are still here: try again."
    picture_failed: Name = added(
        "A picture has not loaded, and you need to see it before you go on. If trying again does "
        "not help, tell the researchers."
    )
    picture_hint: Name = added(
        "You need to see every picture. If one is missing, reload this page before you answer."
    )
    stale_page: Name = added(
        "That page was out of date, perhaps from another tab, so those answers were not stored."
    )
    consent_again: Name = added(
        "You have not started yet, since that page was out of date. Please read this, and choose."
    )

    retry_title: Name = added("Please try again")
    retry: Name = added("Try again")
    unreachable: Name = added(
        "The study cannot be reached just now. Every page that you have finished is saved."
    )
    not_found_title: Name = added("This link leads to no study")
    not_found: Name = added(
        "Check that you have the whole address, or open the study again from where you found it."
    )

    finished_title: Name = "Thank you"
    finished: Name = "You have finished, and all your answers are saved."
    earnings: Name = "Your base pay is {base}, and your bonus is {bonus}."
    paid_in_part: Name = added("You are paid {amount} for your time.")
    unpaid: Name = added("This submission is not paid.")
    withheld: Name = added(
        "The researchers have withheld your pay. To ask why, send them a message on Prolific."
    )
    submit_code: Name = added("Submit this code on Prolific, or follow the link.")
    return_submission: Name = added("Please return your submission on Prolific.")
    return_by_code: Name = added(
        "To return your submission, follow the link or enter this code on Prolific."
    )
    follow_link: Name = added("Follow this link, so that it is recorded that you took part.")
    code: Name = "Your completion code is"
    return_link: Name = "Return to Prolific"
    declined: Name = "You chose not to take part. Nothing about you has been stored."
    screened_out: Name = "This study is looking for other participants, so it ends here for you."

    unavailable_title: Name = "You cannot start this study"
    closed: Name = "It is not taking new participants at the moment."
    full: Name = "All its places are taken."
    busy: Name = "Many people are starting at once. Try again in a minute."
    bad_link: Name = "This link does not carry your Prolific ID. Open the study from Prolific."
    already_started: Name = (
        "Someone has already started with this Prolific ID. To carry on, open the study "
        "from Prolific again, or use the address of the page you were on."
    )
    keep_link: Name = added(
        "You can start from this link only once. The address of the next page is your personal "
        "link: keep it, since only it can bring you back if you leave."
    )
    if_returned: Name = added(
        "If you have returned this submission on Prolific, do not start: it could not be paid."
    )
    was_returned: Name = added(
        "This submission was given up on Prolific, so no work on it could be paid."
    )
    already_taken_part: Name = added("You have already taken part, which is possible only once.")

    withdraw_link: Name = "Withdraw from the study"
    withdraw_warning: Name = "Withdrawing erases all your answers. This cannot be undone."
    withdraw_unpaid: Name = added("You have not finished, so you would give up your pay.")
    withdraw_credit: Name = added(
        "It can erase your ID too, so first go back and follow the link that records your credit."
    )
    withdraw_confirm: Name = "Withdraw and erase my answers"
    withdraw_cancel: Name = "Go back to the study"
    withdrawn: Name = "You have withdrawn, and your answers have been erased."

    preview: Name = "This is a preview. Nothing you enter counts as data or is paid."

    @property
    def profiles(self) -> tuple[str, ...]:
        return tuple(getattr(self, name) for name in PROFILE_HEADINGS)

    @property
    def compared(self) -> tuple[str, str]:
        return self.first_case, self.second_case

    @property
    def decimal_sign(self) -> str:
        return decimal_sign(self.language)

    def exact_or_own(self, exact: str, general: str) -> str:
        """Of two phrases, by name, the exact one unless only the general one has been reworded."""
        own, standard = dict(self), dict(Wording())
        is_unwritten = own[exact] == standard[exact] and own[general] != standard[general]
        return str(own[general if is_unwritten else exact])
