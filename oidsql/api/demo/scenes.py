"""Seeded synthetic street scenes and two synthetic detectors. Nothing here says anything about a real model."""

from __future__ import annotations

import math
from dataclasses import dataclass
from random import Random

IMAGES, WIDTH, HEIGHT = 400, 1024, 768
# Each class: its parent, how common it is, its usual width, its height over its width, and how easy it is to detect.
CLASSES = {
    "Person": (None, 10, 0.09, 2.8, 1.0),
    "Car": ("Vehicle", 9, 0.20, 0.8, 1.3),
    "Bus": ("Vehicle", 2, 0.34, 0.8, 1.0),
    "Truck": ("Vehicle", 3, 0.28, 0.9, 0.2),
    "Bicycle": ("Vehicle", 3, 0.12, 1.0, 0.0),
    "Dog": ("Animal", 3, 0.11, 1.1, 0.6),
    "Cat": ("Animal", 1, 0.08, 1.1, -0.4),
    "Bird": ("Animal", 2, 0.04, 1.1, -0.6),
    "Traffic light": (None, 4, 0.035, 2.6, 0.5),
    "Tree": (None, 5, 0.20, 2.0, 0.4),
}
PARENTS = ("Vehicle", "Animal")
LOOKALIKES = {"Truck": "Car", "Bus": "Truck", "Cat": "Dog", "Dog": "Cat"}
WEATHER = {"clear": 6, "rain": 3, "fog": 2}
Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Thing:
    label: str
    box: Box
    is_occluded: bool
    is_group: bool


@dataclass(frozen=True)
class Scene:
    image_id: str
    weather: str
    daylight: str
    things: list[Thing]
    absent: list[str]


@dataclass(frozen=True)
class Detector:
    """How much each hardship lowers its confidence."""

    seed: int
    occlusion: float
    fog: float
    birds: float


BASELINE = Detector(seed=1, occlusion=1.7, fog=1.5, birds=0.0)
IMPROVED = Detector(seed=2, occlusion=0.5, fog=1.2, birds=1.8)


def _box(random: Random, label: str, scale: float = 1.0) -> Box:
    _, _, usual, shape, _ = CLASSES[label]
    width = min(usual * scale * math.exp(random.gauss(0, 0.45)), 0.9)
    height = min(width * shape, 0.9)
    left, top = random.random() * (1 - width), random.random() * (1 - height)
    return left, left + width, top, top + height


def scenes() -> list[Scene]:
    random, made = Random(0), []
    for number in range(IMAGES):
        labels = random.choices(list(CLASSES), [facts[1] for facts in CLASSES.values()], k=random.randint(2, 7))
        groups = [label in ("Person", "Tree", "Bird") and random.random() < 0.08 for label in labels]
        things = [
            Thing(label, _box(random, label, 2.5 if is_group else 1), random.random() < 0.3, is_group)
            for label, is_group in zip(labels, groups, strict=True)
        ]
        absent = [label for label in CLASSES if label not in labels and random.random() < 0.55]
        weather = random.choices(list(WEATHER), list(WEATHER.values()))[0]
        made.append(Scene(f"street_{number:03}", weather, random.choice(("day", "day", "night")), things, absent))
    return made


def _shifted(random: Random, box: Box, noise: float) -> Box:
    left, right, top, bottom = box
    left, right = sorted(
        min(max(edge + random.gauss(0, noise) * (box[1] - box[0]), 0), 0.998) for edge in (left, right)
    )
    top, bottom = sorted(
        min(max(edge + random.gauss(0, noise) * (box[3] - box[2]), 0), 0.998) for edge in (top, bottom)
    )
    return left, right + 0.002, top, bottom + 0.002


def detect(scene: Scene, detector: Detector) -> list[tuple[str, float, Box]]:
    """Both detectors share what is hard about each object, as two versions of one model would."""
    shared, own = Random(scene.image_id), Random(f"{scene.image_id} {detector.seed}")
    found = []
    for thing in scene.things:
        ease = 1.2 + CLASSES[thing.label][4] + shared.gauss(0, 1.1) + own.gauss(0, 0.35)
        ease -= (
            detector.occlusion * thing.is_occluded
            + detector.fog * (scene.weather == "fog")
            + detector.birds * (thing.label == "Bird")
        )
        label = LOOKALIKES.get(thing.label, thing.label) if shared.random() < 0.14 else thing.label
        if ease > -1.3:
            found.append((label, ease, _shifted(own, thing.box, 0.04 + 0.16 / (1 + math.exp(ease)))))
            if own.random() < 0.25:
                found.append((label, ease - own.uniform(0.8, 3), _shifted(own, thing.box, 0.13)))
    for label in own.choices(list(CLASSES), k=own.randint(1, 5)):
        found.append((label, own.gauss(-1.6, 1.2), _box(own, label)))
    with_parents = [(name, ease, box) for label, ease, box in found for name in (label, CLASSES[label][0]) if name]
    return [(label, 1 / (1 + math.exp(-ease)), box) for label, ease, box in with_parents]
