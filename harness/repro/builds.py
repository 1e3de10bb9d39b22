"""Holds a report's flags against the builds that are to replay it."""

from collections.abc import Collection, Iterable, Sequence

import msgspec

from ..model.component import AUTOSCALER, COMPONENTS
from ..model.errors import InputError, SubjectError
from ..subjects.program import Program, Programs, flag_values
from ..subjects.releases import history_of
from . import flags
from .format import Scenario
from .notes import Notes

_VPA = "VerticalPodAutoscaler"


def without_unused_flags(scenario: Scenario, programs: Programs, notes: Notes) -> Scenario:
    """Less the VPA's flags if there is no VPA. Those that the user's command overrides stay, and are noted."""
    kept = []
    for flag in scenario.flags:
        component = flags.component_of(flag)
        if component != AUTOSCALER and not scenario.of_kind(_VPA):
            notes.ignore("Flags of the VPA, because no VPA was given", flag)
            continue
        kept.append(flag)
        if flags.split(flag)[0] in programs[component].own_flags:
            notes.ignore(f"Flags that the command in --{component.name} overrides", flag)
    return msgspec.structs.replace(scenario, flags=kept)


def with_own_flags(scenario: Scenario, arguments: Sequence[str]) -> tuple[Scenario, list[str]]:
    """Puts the flags from after `--` in place of the report's. Also returns those that no scenario can hold."""
    if stray := [
        word for earlier, word in zip(["", *arguments], arguments, strict=False) if not _is_part_of_flag(word, earlier)
    ]:
        raise InputError(f"after --: {stray[0]!r} is no flag. Files and options go before the --")
    own = [f"--{name}={value}" for name, value in flag_values(arguments)]
    names = {flags.split(flag)[0] for flag in own}
    held = [flag for flag in own if flags.is_valid(flag) and flags.component_of(flag) == AUTOSCALER]
    kept = [flag for flag in scenario.flags if flags.split(flag)[0] not in names]
    return msgspec.structs.replace(scenario, flags=[*kept, *held]), [flag for flag in own if flag not in held]


def _is_part_of_flag(word: str, earlier: str) -> bool:
    return word.startswith("-") or (earlier.startswith("-") and "=" not in earlier)


def not_set_by(program: Program, given: Iterable[str]) -> list[str]:
    """The flags in the user's own command win over a report's."""
    own = program.own_flags
    return [flag for flag in given if flags.split(flag)[0] not in own]


def lacking_flags(scenario: Scenario, set_aside: Collection[str], programs: Programs) -> list[str]:
    """The names of the report's flags with which these builds would not start.

    A flag that is `set_aside` is never passed on, but it would stop a real build of a release without it just as well.
    """
    lacking = [
        f"--{name}"
        for flag in scenario.flags
        if (name := flags.split(flag)[0]) not in programs[flags.component_of(flag)].flags
    ]
    if not (autoscaler := programs[AUTOSCALER]).is_ours:
        removed = history_of(AUTOSCALER).flags_of() - autoscaler.flags
        lacking += [flag for flag in sorted(set_aside) if flag.removeprefix("--") in removed]
    return list(dict.fromkeys(lacking))


def require_flags(names: Iterable[str], programs: Programs) -> None:
    """Raises SubjectError, as the crash on an unknown flag would."""

    def program_for(name: str) -> Program:
        return programs[flags.component_of(name) if flags.is_allowed(name.removeprefix("--")) else AUTOSCALER]

    if lacking := [name for name in names if program_for(name).lacking([name])]:
        program = program_for(lacking[0])
        option = f"--{program.component.name}"
        advice = f"Name the reporter's build with {option}, or" if program.is_ours else "To replay the rest,"
        raise SubjectError(
            f"this {program.component.title} does not start with the report's flags, because it has no "
            f"{', '.join(lacking)}. {advice} take {'them' if lacking[1:] else 'it'} out of the report"
        )


def refuse_unused_vpa(scenario: Scenario, programs: Programs) -> None:
    named = [each for each in COMPONENTS if each != AUTOSCALER and programs.is_named(each)]
    if named and not scenario.of_kind(_VPA):
        raise InputError(f"--{named[0].name} would not be started, because the input has no {_VPA} with its target")
