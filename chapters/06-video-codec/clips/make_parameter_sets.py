#!/usr/bin/env python3
"""Writes H.264 sequence parameter sets that encoders seldom make, and asks ffprobe for their sizes.

Each line of parameter-sets.txt has a width, a height, the number of bytes up to the end of the
cropping fields, the unescaped NAL unit in hex, and a description. The size is 0 0 for a damaged
set. ffprobe finds no size in those, unless they break only a limit of the task's own.
"""

import json
import random
import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

HIGH_PROFILES = (100, 110, 122, 244, 44, 83, 86, 118, 128)


def u(value: int, bits: int) -> str:
    return f"{value:0{bits}b}"


def ue(value: int) -> str:
    return "0" * ((value + 1).bit_length() - 1) + f"{value + 1:b}"


def se(value: int) -> str:
    return ue(2 * value - 1 if value > 0 else -2 * value)


def finish(bits: str) -> bytes:
    bits += "1" + "0" * (-(len(bits) + 1) % 8)
    return int(bits, 2).to_bytes(len(bits) // 8, "big")


def scaling_list(rng: random.Random, length: int) -> str:
    """Absent, complete, or ended early by a step to zero."""
    if rng.random() < 0.4:
        return "0"
    scales = [rng.randint(1, 60) for _ in range(rng.choice([length, rng.randrange(length)]))]
    steps = zip([8, *scales], [*scales, 0][:length], strict=False)
    return "1" + "".join(se(scale - last) for last, scale in steps)


@dataclass
class Sps:
    profile: int = 66
    chroma_format: int = 1
    scaling_seed: int = 0
    first_list_steps: tuple[int, ...] = ()  # in place of random lists
    order_type: int = 2
    order_offsets: tuple[int, ...] = ()
    columns: int = 120  # of macroblocks
    rows: int = 68  # of macroblocks, or of pairs of them
    interlaced: bool = False
    crop: tuple[int, ...] = ()
    header: int = 0x67

    def high_profile_fields(self) -> str:
        bits = ue(self.chroma_format) + ("0" if self.chroma_format == 3 else "") + ue(0) * 2 + "0"
        if self.first_list_steps:
            return bits + "11" + "".join(map(se, self.first_list_steps)) + "0" * 7
        if not self.scaling_seed:
            return bits + "0"
        rng = random.Random(self.scaling_seed)
        lengths = [16] * 6 + [64] * (6 if self.chroma_format == 3 else 2)
        return bits + "1" + "".join(scaling_list(rng, length) for length in lengths)

    def bits_through_cropping(self) -> str:
        bits = u(self.header, 8) + u(self.profile, 8) + u(0, 8) + u(51, 8) + ue(0)
        if self.profile in (*HIGH_PROFILES, 138):
            bits += self.high_profile_fields()
        bits += ue(0) + ue(self.order_type)
        if self.order_type == 0:
            bits += ue(2)
        if self.order_type == 1:
            bits += "1" + se(-3) + se(1) + ue(len(self.order_offsets))
            bits += "".join(map(se, self.order_offsets))
        bits += ue(1) + "0" + ue(self.columns - 1) + ue(self.rows - 1)
        bits += ("01" if self.interlaced else "1") + "1"
        return bits + ("1" + "".join(map(ue, self.crop)) if self.crop else "0")

    def unit(self) -> bytes:
        return finish(self.bits_through_cropping() + "0")

    def stream(self) -> bytes:
        """ffprobe reports a size only once a picture starts, so add a PPS and a slice header."""
        pps = u(0x68, 8) + ue(0) * 2 + "00" + ue(0) * 3 + "000" + se(0) * 3 + "000"
        picture = u(0x65, 8) + ue(0) + ue(7) + ue(0) + u(0, 4) + "0" * self.interlaced + ue(0)
        picture += u(0, 6) * (self.order_type == 0) + "00" + se(0) + "1" * 32
        units = (self.unit(), finish(pps), finish(picture))
        escaped = (re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", unit) for unit in units)
        return b"".join(b"\0\0\0\1" + unit for unit in escaped)


def size_from_ffprobe(sps: Sps) -> tuple[int, int]:
    command = ["ffprobe", "-v", "quiet", "-of", "json", "-show_streams", "-f", "h264", "-"]
    report = subprocess.run(command, input=sps.stream(), stdout=subprocess.PIPE, check=False).stdout
    stream = json.loads(report).get("streams", [{}])[0]
    return stream.get("width", 0), stream.get("height", 0)


def random_sps(rng: random.Random) -> Sps:
    profile = rng.choice((66, 77, 88, *HIGH_PROFILES))
    return Sps(
        profile=profile,
        chroma_format=rng.randrange(4) if profile in HIGH_PROFILES else 1,
        scaling_seed=rng.choice([0, rng.randrange(1, 1000)]),
        order_type=rng.randrange(3),
        order_offsets=tuple(rng.choice([-1, 1]) << rng.randrange(30) for _ in range(4)),
        columns=rng.randint(4, 130),
        rows=rng.randint(4, 70),
        interlaced=rng.random() < 0.4,
        crop=tuple(rng.randrange(8) for _ in range(rng.choice([0, 4, 4]))),
    )


SIDES = ("left", "right", "top", "bottom")
HD = Sps(crop=(0, 0, 0, 4))
CROPPED = Sps(profile=244, crop=(1, 2, 3, 4))
SOUND = {
    "1280 x 720 with no cropping": Sps(columns=80, rows=45),
    "1080 of 1088 rows": HD,
    "4:2:0, cropped on all sides": CROPPED,
    "4:2:2, cropped on all sides": replace(CROPPED, chroma_format=2),
    "4:4:4, cropped on all sides": replace(CROPPED, chroma_format=3),
    "monochrome, cropped on all sides": replace(CROPPED, chroma_format=0),
    "interlaced 1080 rows": Sps(profile=77, rows=34, interlaced=True, crop=(0, 0, 0, 2)),
    "scaling lists": replace(HD, profile=100, scaling_seed=1),
    "a scaling list that ends at 256, which counts as 0": replace(
        HD, profile=100, first_list_steps=(127, 121)
    ),
    "profile_idc = 138": replace(HD, profile=138),
    "Exp-Golomb codes of 63 bits": replace(HD, order_type=1, order_offsets=(2**31 - 1, 1 - 2**31)),
    "a crop that leaves 2 x 2 pixels": Sps(columns=1, rows=1, crop=(0, 7, 0, 7)),
    "a width of 16,384": Sps(columns=1024, rows=2),
    "a height of 16,384": Sps(columns=2, rows=1024),
    "an interlaced height of 16,384": Sps(profile=77, columns=2, rows=512, interlaced=True),
    "a crop that leaves 1 x 1 pixel": Sps(244, 3, columns=1, rows=1, crop=(0, 15, 0, 15)),
}
DAMAGED = {
    "the NAL unit type of a PPS": replace(HD, header=0x68),
    "a crop that leaves no columns": Sps(columns=2, crop=(8, 8, 0, 0)),
    "a crop of more rows than there are": Sps(rows=2, crop=(0, 0, 3, 20)),
    **{
        f"a crop at the {side} whose double overflows 32 bits": Sps(
            crop=tuple(2**31 + 1 if other == side else 0 for other in SIDES)
        )
        for side in SIDES
    },
    "a width that overflows 32 bits": Sps(columns=2**28 + 120),
    "a height that overflows 32 bits": Sps(rows=2**28 + 68),
    "an Exp-Golomb code with 32 leading zeros": Sps(rows=2**32 + 68),
    "chroma_format_idc = 4": Sps(profile=100, chroma_format=4),
    "pic_order_cnt_type = 3": Sps(order_type=3),
    "a crop that leaves no rows": Sps(rows=2, crop=(0, 0, 8, 8)),
    "NAL unit type 15": replace(HD, header=0x6F),
    "NAL unit type 23": replace(HD, header=0x77),
}
BEYOND_LIMITS = {
    "a width of 16,400": Sps(columns=1025, rows=2),
    "a width of 16,400 before cropping": Sps(columns=1025, rows=2, crop=(0, 8, 0, 0)),
    "a height of 16,400 before cropping": Sps(columns=2, rows=1025, crop=(0, 0, 0, 8)),
    "an interlaced height of 16,416": Sps(profile=77, columns=2, rows=513, interlaced=True),
    "an Exp-Golomb code with 32 leading zeros, in a field that is only skipped": replace(
        HD, order_type=1, order_offsets=(2**31,)
    ),
}


def main() -> None:
    rng = random.Random(264)
    varied = {f"random fields, number {number}": random_sps(rng) for number in range(1, 41)}
    lines = []
    for description, sps in (SOUND | varied | DAMAGED | BEYOND_LIMITS).items():
        width, height = (0, 0) if description in BEYOND_LIMITS else size_from_ffprobe(sps)
        if (width == 0) != (description in DAMAGED | BEYOND_LIMITS):
            raise SystemExit(f"ffprobe gives {width} x {height} for the set with {description}.")
        needed = (len(sps.bits_through_cropping()) + 7) // 8
        lines.append(f"{width} {height} {needed} {sps.unit().hex()} {description}\n")
    (Path(__file__).parent / "parameter-sets.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
