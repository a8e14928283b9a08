"""The PyRosetta engine: centroid poses, Rosetta's fragment mover and its low-resolution scores."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from foldsift.arrays import Coordinates, Floats
from foldsift.errors import InputError
from foldsift.generation.engine import ATOMS, CONTACT_DEPTH, NUDGE, Score, Walk, fragments_within


def require_pyrosetta() -> None:
    if not find_spec("pyrosetta"):
        raise InputError(
            "PyRosetta is not installed. It has a licence of its own (https://www.pyrosetta.org/downloads). "
            "To install it: pip install pyrosetta-installer && python -c "
            "'import pyrosetta_installer; pyrosetta_installer.install_pyrosetta()'"
        )


@cache
def _started() -> Any:
    import pyrosetta

    pyrosetta.init("-mute all")
    return pyrosetta


class RosettaEngine:
    """Rosetta's random numbers and caches are global, so a process may use one engine at a time."""

    def __init__(
        self,
        sequence: str,
        contacts: Floats,
        fragments: Mapping[int, Floats],
        rng: np.random.Generator,
        pulse: Callable[[], None],
    ) -> None:
        self.pyrosetta = pyrosetta = _started()
        self.sequence, self.length, self.contacts = sequence, len(sequence), contacts
        self.fragments, self.rng, self.pulse = fragments, rng, pulse
        self.fragment_sets = {size: self._fragment_set(each) for size, each in fragments.items()}
        self.pose = pyrosetta.pose_from_sequence(sequence, "centroid")
        # Each thread has its own generator, and only naming its type makes one.
        pyrosetta.rosetta.numeric.random.rg().set_seed("mt19937", int(rng.integers(1, 2**31)))

        scoring, create = pyrosetta.rosetta.core.scoring, pyrosetta.create_score_function
        self.scores = {
            "clash": create("score0"),
            "soft": create("score1"),
            "search": create("score3"),
            "final": create("score3", "score4L"),
        }
        self.scores["final"].set_weight(scoring.ScoreType.rama, 1.0)
        for name in "soft", "search", "final":
            self.scores[name].set_weight(scoring.ScoreType.atom_pair_constraint, CONTACT_DEPTH)
        for i, j, _, reach, chance in contacts.tolist():
            pull = scoring.func.ScalarWeightedFunc(chance, scoring.func.SigmoidFunc(reach + 2, 0.5))
            ends = (pyrosetta.AtomID(self._atom_index(int(end) + 1, "CB"), int(end) + 1) for end in (i, j))
            self.pose.add_constraint(scoring.constraints.AtomPairConstraint(*ends, pull))

    def part(self, span: slice) -> "RosettaEngine":
        ends = self.contacts[:, :2]
        contacts = self.contacts[((span.start <= ends) & (ends < span.stop)).all(axis=1)]
        contacts[:, :2] -= span.start
        fragments = fragments_within(self.fragments, span)
        return RosettaEngine(self.sequence[span], contacts, fragments, self.rng, self.pulse)

    def walk(self, torsions: Floats, walk: Walk) -> Floats:
        score, move = partial(self._score, walk.score), self._move(walk)
        walked = []
        for pose in self._poses(torsions):
            energy, failures = score(pose), 0
            kept = pose.clone()
            for _ in range(walk.moves):
                move(pose)
                moved = score(pose)
                if moved - energy < -walk.temperature * math.log(self.rng.random()):
                    kept.assign(pose)
                    energy, failures = moved, 0
                else:
                    pose.assign(kept)
                    failures += 1
                self.pulse()
                if failures == walk.patience:
                    break
            walked.append([(pose.phi(i), pose.psi(i), pose.omega(i)) for i in range(1, self.length + 1)])
        return np.radians((np.array(walked) + 180) % 360 - 180).astype(np.float32)

    def score(self, torsions: Floats, score: Score) -> Floats:
        return np.array([self._score(score, pose) for pose in self._poses(torsions)])

    def backbone(self, torsions: Floats) -> Coordinates:
        atoms = [(i, self._atom_index(i, name)) for i in range(1, self.length + 1) for name in ATOMS]
        points = (pose.residue(i).xyz(atom) for pose in self._poses(torsions) for i, atom in atoms)
        return np.array([(at.x, at.y, at.z) for at in points], np.float32).reshape(*torsions.shape[:2], -1, 3)

    def _score(self, score: Score, pose: Any) -> float:
        """The terms for helices and strands read the pose's labels, which torsions alone do not set."""
        self.pyrosetta.rosetta.core.pose.set_ss_from_phipsi(pose)
        return self.scores[score](pose)

    def _poses(self, torsions: Floats) -> Iterator[Any]:
        """The one pose, set to each chain in turn."""
        for chain in np.degrees(torsions).tolist():
            for residue, (phi, psi, omega) in enumerate(chain, 1):
                self.pose.set_phi(residue, phi)
                self.pose.set_psi(residue, psi)
                self.pose.set_omega(residue, omega)
            yield self.pose

    def _move(self, walk: Walk) -> Callable[[Any], None]:
        residues = range(1, self.length + 1)[walk.window]
        if walk.size == 1:
            return partial(self._nudge, residues)
        movable = self.pyrosetta.MoveMap()
        for residue in residues:
            movable.set_bb(residue, True)
        movers = self.pyrosetta.rosetta.protocols.simple_moves
        mover = movers.ClassicFragmentMover(self.fragment_sets[walk.size], movable)
        mover.set_check_ss(False)
        mover.enable_end_bias_check(walk.window == slice(None))  # it would turn down a long chain's ends
        return mover.apply

    def _nudge(self, residues: range, pose: Any) -> None:
        residue = residues[self.rng.integers(len(residues))]
        phi, psi = np.degrees(self.rng.uniform(-NUDGE, NUDGE, 2)).tolist()
        pose.set_phi(residue, pose.phi(residue) + phi)
        pose.set_psi(residue, pose.psi(residue) + psi)

    def _atom_index(self, residue: int, name: str) -> int:
        glycine = self.sequence[residue - 1] == "G"
        return self.pose.residue(residue).atom_index("CA" if glycine and name == "CB" else name)

    def _fragment_set(self, torsions: Floats) -> Any:
        fragments = self.pyrosetta.rosetta.core.fragment.ConstantLengthFragSet(torsions.shape[2])
        with TemporaryDirectory() as folder:
            path = Path(folder, "fragments")
            path.write_text(fragment_text(torsions, self.sequence), encoding="ascii")
            fragments.read_fragment_file(str(path))
        return fragments


def fragment_text(torsions: Floats, sequence: str) -> str:
    """Rosetta's fixed columns. Every residue is called a loop, as labels are set anew for each score."""
    lines = []
    for start, fragments in enumerate(np.degrees(torsions).tolist()):
        lines += [f" position: {start + 1:12} neighbors: {len(fragments):12}", ""]
        for fragment in fragments:
            for at, (phi, psi, omega) in enumerate(fragment, start):
                lines.append(f" xxxx A {at + 1:5} {sequence[at]} L{phi:9.3f}{psi:9.3f}{omega:9.3f}")
            lines.append("")
    return "\n".join(lines) + "\n"
