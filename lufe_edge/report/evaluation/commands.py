"""What `evaluate` adds for sounds: the commands that a device would obey, and the false starts."""

from dataclasses import replace

import numpy as np

from lufe_edge.arrays import Bools, Strings
from lufe_edge.data import Table
from lufe_edge.data.sounds import TAIL
from lufe_edge.data.words import counted
from lufe_edge.evaluation.answered import Answered
from lufe_edge.model import Flag, Model
from lufe_edge.model.fronts.bands import COLUMN_SECONDS
from lufe_edge.report.evaluation.findings import Facts, Findings, percent, section_of

_THRESHOLDS = 0, 50, 60, 70, 80, 90, 95


def with_commands(found: Findings, answered: Answered, levels: Table) -> Findings:
    """An answer is obeyed unless it is the class of other sounds, unsure or unknown."""
    facts = command_facts(answered, levels)
    sections = found.sections
    if rows := facts["by_confidence"]:
        shown = [row | {key: percent(row[key]) for key in ("kept", "let_in")} for row in rows]
        headings = {"unsure_below": "--unsure-below", "kept": "Commands kept"}
        headings["let_in"] = "Other sounds let in"
        sections = [*sections, section_of("Commands against other sounds", shown, headings)]
    sentences = found.sentences + _sentences(facts, levels.labels is None or "" in levels.labels)
    return replace(found, facts=found.facts | facts, sentences=sentences, sections=sections)


def is_command(model: Model, labels: Strings | None) -> Bools:
    if labels is None:
        return np.zeros(0, bool)
    return ~np.isin(labels, ["", model.front.unanswered_class or ""])


def command_facts(answered: Answered, levels: Table) -> Facts:
    model, fields, table = answered.model, answered.fields, answered.table
    other = model.front.unanswered_class or ""
    said = np.array(model.classes)[fields["classes"]]
    truth = np.full(len(said), "") if table.labels is None else table.labels
    labels = np.full(len(levels), "") if levels.labels is None else levels.labels
    stretches, given = np.asarray(table.stretches), labels[levels.starts()]
    n_commands, n_others = int(is_command(model, given).sum()), int(np.sum(given == other))
    is_meant, is_known = is_command(model, truth), fields["flags"] & Flag.UNKNOWN == 0
    is_other = (truth == other) & bool(other)

    def count(chosen: Bools) -> int:
        """Of recordings or ranges, so that one with two answers counts once."""
        return len(np.unique(stretches[chosen]))

    def at(threshold: int) -> Facts:
        passes = (said != other) & is_known & (fields["confidence"] >= threshold)
        return {
            "unsure_below": threshold,
            "kept": count(passes & (said == truth)) / n_commands,
            "let_in": np.sum(passes & is_other).item() / max(n_others, is_other.sum().item()),
        }

    obeyed = (said != other) & is_known & (fields["flags"] & Flag.UNSURE == 0)
    n_found, n_obeyed = count(obeyed & (said == truth)), count(obeyed & is_meant)
    invented, starts = int(np.sum(obeyed & ~is_meant)), int(np.sum(truth == ""))
    seconds = _length(answered, levels)
    return {
        "seconds": round(seconds, 1),
        "commands": {
            "given": n_commands,
            "found": n_found,
            "wrong": n_obeyed - n_found,
            "missed": n_commands - n_obeyed,
            "invented": invented,
        },
        "invented_per_hour": 3600 * invented / seconds,
        "false_starts": starts,
        "false_starts_per_hour": 3600 * starts / seconds,
        "by_confidence": [*map(at, _THRESHOLDS)] if n_commands and other and n_others else [],
    }


def _length(answered: Answered, levels: Table) -> float:
    """In seconds, without what was put before and after each recording."""
    if not levels.as_read.sound_rate:
        return max(1, len(levels)) / (answered.model.front.sample_rate or 1)
    own = np.sum(np.asarray(levels.times) >= 0) - TAIL * len(levels.recording_names)
    return max(1, int(own)) * COLUMN_SECONDS


def _sentences(facts: Facts, has_gaps: bool) -> list[str]:
    commands, sentences = facts["commands"], []
    if commands["given"]:
        sentences.append(
            f"Of {counted(commands['given'], 'command')}, {commands['found']:,} would be obeyed "
            f"rightly, {commands['wrong']:,} wrongly, and {commands['missed']:,} not at all."
        )
    if commands["invented"] or facts["false_starts"] or has_gaps:
        sentences.append(
            f"In {facts['seconds']:,.0f} s, {counted(commands['invented'], 'command')} would be "
            f"invented ({facts['invented_per_hour']:,.0f} an hour). It found "
            f"{counted(facts['false_starts'], 'sound')} with no label: "
            f"{facts['false_starts_per_hour']:,.0f} false starts an hour."
        )
    return sentences
