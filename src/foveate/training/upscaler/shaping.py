"""Models for training to start from."""

from dataclasses import replace
from typing import Any

import numpy as np

from foveate.errors import ModelError
from foveate.models import UnrolledModel
from foveate.models.arrays import CONDITIONS
from foveate.training.upscaler.examples import Example
from foveate.upscalers.lista.solver import sparse_codes


def untrained_model(
    scale: int, atoms: int, steps: int, random: np.random.Generator
) -> UnrolledModel:
    """It enlarges by bicubic, and each step keeps half of the code before."""
    encoder = random.standard_normal((atoms, 3, 3, 3)) * np.array([2.8, 1.2, 1.2])[:, None, None]
    inhibition = random.normal(0, 0.1 / atoms**0.5, (steps, atoms, atoms, 3, 3))
    inhibition[..., 1, 1] += np.eye(atoms) / 2
    return UnrolledModel(
        encoder - encoder.mean((2, 3), keepdims=True),
        inhibition,
        np.zeros((steps + 1, atoms)),
        np.zeros((steps + 1, atoms, CONDITIONS)),
        np.zeros((3 * scale**2, atoms, 3, 3)),
    )


def with_steps(model: UnrolledModel, steps: int) -> UnrolledModel:
    """Steps are repeated, or left out, at even intervals."""
    if steps == model.steps:
        return model
    if not model.steps:
        raise ModelError("the starting model has no steps to repeat")
    kept = np.arange(steps) * model.steps // steps
    stages = np.r_[0, kept + 1]
    return replace(
        model,
        inhibition=model.inhibition[kept],
        intake=model.intake[kept],
        feedback=model.feedback[kept],
        thresholds=model.thresholds[stages],
        response=model.response[stages],
        exit_predictor=None,
    )


def with_atoms(
    model: UnrolledModel, atoms: int, examples: list[Example], random: np.random.Generator
) -> UnrolledModel:
    """The atoms that matter least on the examples go. New ones at first change nothing."""
    if atoms == model.atoms:
        return model
    activity = sum(
        sparse_codes(example.small, model, example.tolerance, example.degradation)[0].std((0, 1))
        for example in examples
    )
    influence = np.sqrt(np.square(model.inhibition).sum((0, 1, 3, 4)))
    kept = np.argsort(-activity * influence)[:atoms]
    fresh = untrained_model(model.scale, atoms, model.steps, random)

    def merged(name: str, axis: int, old: np.ndarray) -> np.ndarray:
        new = getattr(fresh, name).take(range(len(kept), atoms), axis)
        return np.concatenate([old.take(kept, axis), new], axis)

    inhibited = np.zeros((model.steps, model.atoms, atoms, 3, 3))
    inhibited[:, :, : len(kept)] = model.inhibition[:, :, kept]
    by_atom: dict[str, Any] = {
        name: merged(name, 1, getattr(model, name))
        for name in ("thresholds", "response", "decoder", "intake", "feedback")
    }
    encoder, inhibition = merged("encoder", 0, model.encoder), merged("inhibition", 1, inhibited)
    return replace(model, encoder=encoder, inhibition=inhibition, **by_atom)
