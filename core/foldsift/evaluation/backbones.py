"""The leading representatives, superposed and drawn as CA traces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foldsift.arrays import Floats, Indices, Mask
from foldsift.evaluation.figure import COLOURS, FAINT, Figure, text
from foldsift.geometry.superposition import superpose
from foldsift.selection.atoms import compared
from foldsift.selection.subset import Subset

_SIZE = (520, 350)
_COLUMNS, _ROWS = 3, 2
_LAYERS = 14


@dataclass(frozen=True, eq=False)
class Backbones:
    members: Indices
    ca: Floats
    """(members, residues, 3), centred, with the widest spread along x and the narrowest along z."""
    joined: Mask
    """For each residue but the last, whether the chain goes on to the next."""

    @classmethod
    def of(cls, subset: Subset, ranked: Indices) -> "Backbones":
        """The first few of the `ranked` members, superposed on the very first."""
        members = ranked[: _COLUMNS * _ROWS]
        leaders = subset.ensemble[members]
        shapes = compared(leaders)  # knows how identical chains may swap
        traces = shapes.structures.xyz.transpose(0, 2, 1)
        fits = [superpose(trace[shapes.orders], traces[0]) for trace in traces]
        ca = np.array([fit[((fit - traces[0]) ** 2).sum(axis=(1, 2)).argmin()] for fit in fits], np.float64)
        atoms = leaders.atoms[leaders.atoms.ca]
        joined = (atoms.chain[1:] == atoms.chain[:-1]) & (np.diff(atoms.residue_number) <= 1)
        return cls(members, _face_on(ca).round(2), joined)

    def figures(self) -> list[Figure]:
        count, residues = self.ca.shape[:2]
        numbers = {
            "index": np.repeat(self.members, residues),
            **dict(zip("xyz", self.ca.reshape(-1, 3).T, strict=True)),
        }
        together = list(self._traces(range(count), np.zeros(2), np.array(_SIZE)))
        cell = np.array(_SIZE) / (_COLUMNS, _ROWS)
        apart = []
        for rank, member in enumerate(self.members):
            x, y = corner = cell * (rank % _COLUMNS, rank // _COLUMNS)
            box = f'x="{x + 3:.0f}" y="{y + 3:.0f}" width="{cell[0] - 6:.0f}" height="{cell[1] - 6:.0f}"'
            apart += [
                f'<rect {box} rx="6" fill="none" stroke="{FAINT}"/>',
                text(x + 11, y + 20, f"index {member}"),
            ]
            apart += self._traces([rank], np.add(corner, (4, 22)), cell - (8, 26))
        first = "The representatives with the largest shares, superposed over all CA atoms."
        second = "The same traces, in one orientation and scale."
        return [
            Figure("representatives", "Superposed", first, _SIZE, together, numbers),
            Figure("gallery", "Side by side", second, _SIZE, apart, numbers),
        ]

    def _traces(self, ranks: Sequence[int], corner: Floats, room: Floats) -> Iterator[str]:
        """Each residue is a curve between the midpoints of its bonds. Layers are drawn from back to front."""
        scale = min(0.46 * room / np.maximum(abs(self.ca[..., :2]).max(axis=(0, 1)), 4))
        width = float(np.clip(0.55 * scale, 1.2, 4))
        points = corner + room / 2 + self.ca[..., :2] * (scale, -scale)
        half_bonds = np.pad(np.diff(points, axis=1) * self.joined[:, None] / 2, ((0, 0), (1, 1), (0, 0)))
        curves = np.concatenate([points - half_bonds[:, :-1], points, points + half_bonds[:, 1:]], axis=2)
        depth = self.ca[..., 2]
        layers = ((depth - depth.min()) / (np.ptp(depth) + 1e-6) * _LAYERS).astype(int)
        for layer in range(_LAYERS):
            for rank in ranks:
                rows = curves[rank, layers[rank] == layer].tolist()
                if path := "".join("M{:.1f} {:.1f}Q{:.1f} {:.1f} {:.1f} {:.1f}".format(*row) for row in rows):
                    colour = _faded(COLOURS[rank], 0.55 * (1 - layer / (_LAYERS - 1)))
                    stroke = f'<path d="{path}" fill="none" stroke='
                    yield f'{stroke}"#fff" stroke-width="{1.7 * width:.1f}"/>'
                    yield f'{stroke}"{colour}" stroke-width="{width:.1f}" stroke-linecap="round"/>'


def _face_on(ca: Floats) -> Floats:
    """Turned onto its principal axes, and never mirrored."""
    points = ca.reshape(-1, 3) - ca.mean(axis=(0, 1))
    axes = np.linalg.eigh(np.einsum("ni,nj->ij", points, points))[1][:, ::-1]
    axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])
    turned = points @ axes
    return (turned - (turned.min(axis=0) + turned.max(axis=0)) / 2).reshape(ca.shape)


def _faded(colour: str, share: float) -> str:
    return "#" + bytes(round(value + share * (255 - value)) for value in bytes.fromhex(colour[1:])).hex()
