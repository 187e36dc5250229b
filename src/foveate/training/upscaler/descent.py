"""Training every weight by gradient descent, within a time budget.

The inhibition filters take Muon's orthogonalised steps (Jordan et al. 2024), and the rest Adam's.
"""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from time import monotonic

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.data import DataLoader

from foveate.compute.workers import Workers
from foveate.errors import ModelError, naming
from foveate.models import UnrolledModel
from foveate.models.file import read_arrays, write_arrays
from foveate.training.muon import muon_direction
from foveate.training.upscaler.autograd.function import WinogradListaModule
from foveate.training.upscaler.examples import ExampleSource
from foveate.training.upscaler.replay import ExampleDataset, Minibatch, ReplayBuffer
from foveate.upscalers.lista.module import ListaModule

CHROMA_WEIGHT, ABSOLUTE_WEIGHT = 0.25, 0.25  # beside luma's, and the root mean square error's
MUON_RATE, ADAM_RATE = 3e-3, 1e-3  # both fall to zero as the time runs out
MOMENTUM, WARM_UP_STEPS = 0.95, 100
DECAY = 0.02  # towards a step that keeps half of the code before
SECONDS_PER_CHECKPOINT = 60
CHUNKS_IN_BUFFER = 64
LEAST_SHARE = 4  # of a batch that is worth a thread

Loss = Callable[[Tensor, Minibatch], Tensor]  # of the detail that the model gives, summed


@dataclass(frozen=True)
class Schedule:
    seconds: float
    batch: int
    rate_scale: float  # of both learning rates
    seed: int
    reuse: int = 1  # more, if examples are slow to make


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    run: str  # what is being learnt, from what; only the same run may resume it


class _Trainer:
    def __init__(
        self, model: UnrolledModel, device: torch.device, shares: int, loss: Loss | None = None
    ) -> None:
        self.device, self.gpu, self.shares = device, device.type == "cuda", shares
        self.lista = (
            ListaModule(model, torch.bfloat16).to(device)
            if self.gpu
            else WinogradListaModule(model)
        )
        self.others = dict(self.lista.weights.items())
        self.inhibition = self.others.pop("inhibition")
        self.momentum = torch.zeros_like(self.inhibition)
        self.resting = torch.zeros_like(self.inhibition[0])
        self.resting[..., 1, 1].fill_diagonal_(0.5)
        self.rate_scale, self.adam_rate = (torch.zeros((), device=device) for _ in range(2))
        self.adam = torch.optim.Adam(
            self.others.values(),
            self.adam_rate,
            (0.9, 0.99),
            1e-10,
            fused=True,
            capturable=self.gpu,
        )
        self.loss, self.steps, self.seconds = loss or _loss, 0, 0.0
        if self.gpu:  # one step compiles in seconds, and the whole model would take minutes
            self.lista.step = torch.compile(self.lista.step, dynamic=False)
            self.loss = loss or torch.compile(_loss, dynamic=False)

    def _gradients(self, batch: Minibatch) -> tuple[Tensor, ...]:
        loss = self.loss(self.lista(batch.x, batch.degradation, batch.depth), batch)
        return torch.autograd.grad(loss, list(self.lista.parameters()), materialize_grads=True)

    def step(self, batch: Minibatch) -> None:
        """Nothing here waits for the device, so that it can be replayed as a CUDA graph."""
        own, *others = zip(*(part.tensor_split(self.shares) for part in batch), strict=True)
        with ThreadPoolExecutor(self.shares) as pool:
            later = [pool.submit(self._gradients, Minibatch(*share)) for share in others]
            gradients = [self._gradients(Minibatch(*own)), *(share.result() for share in later)]
        for weight, first, *rest in zip(self.lista.parameters(), *gradients, strict=True):
            weight.grad = (sum(rest, first) / len(batch.x)).contiguous()
        with torch.no_grad():
            torch.nn.utils.clip_grad_norm_(self.lista.parameters(), 0.1)
            self.adam_rate.copy_(self.rate_scale * ADAM_RATE)
            self.adam.step()
            gradient = self.inhibition.grad
            direction = muon_direction(gradient, self.momentum, MOMENTUM, self.lista.precision)
            pull = DECAY * (self.inhibition - self.resting)
            self.inhibition -= self.rate_scale * MUON_RATE * (direction + pull)

    def save(self, checkpoint: Checkpoint) -> None:
        tensors = {**self.lista.state_dict(), "momentum": self.momentum}
        for name, weight in self.others.items():
            tensors |= {
                f"adam.{name}.{part}": value for part, value in self.adam.state[weight].items()
            }
        arrays = {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}
        settings = {"run": checkpoint.run, "steps": self.steps, "seconds": self.seconds}
        write_arrays(checkpoint.path, "checkpoint", arrays, settings, "", overwrite=True)

    def resume(self, checkpoint: Checkpoint) -> None:
        with naming(checkpoint.path):
            arrays, metadata = read_arrays(checkpoint.path, "checkpoint")
            settings = json.loads(metadata["settings"])
            if settings["run"] != checkpoint.run:
                raise ModelError(
                    "is of a run with other pictures or settings; delete it to start anew"
                )
        tensors = {name: torch.tensor(array, device=self.device) for name, array in arrays.items()}
        self.lista.load_state_dict({name: tensors[name] for name in self.lista.state_dict()})
        self.momentum = tensors["momentum"]
        self.steps, self.seconds = settings["steps"], settings["seconds"]
        for name, weight in self.others.items():
            prefix = f"adam.{name}."
            self.adam.state[weight] = {
                key.removeprefix(prefix): value
                for key, value in tensors.items()
                if key.startswith(prefix)
            }


def _loss(detail: Tensor, batch: Minibatch) -> Tensor:
    """A sum of each example's root mean square error, as a mean of PSNRs would have it."""
    scale = batch.missing.shape[2] // detail.shape[2]
    error = functional.pixel_shuffle(detail.float(), scale) - batch.missing
    planes = (error.square().mean((2, 3)) + 1e-7).sqrt()
    planes = planes + ABSOLUTE_WEIGHT * error.abs().mean((2, 3))
    return (planes[:, 0] + CHROMA_WEIGHT * planes[:, 1:].sum(1)).sum()


def _as_graph(step: Callable[[], None]) -> Callable[[], None]:
    """A step is hundreds of small kernels, which Python cannot launch as fast as they run."""
    torch.backends.cudnn.benchmark = True
    graph, aside = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(aside):
        for _ in range(3):
            step()
    with torch.cuda.graph(graph, stream=aside):
        step()
    return graph.replay


def descend(
    model: UnrolledModel,
    examples: ExampleSource,
    schedule: Schedule,
    device: torch.device,
    checkpoint: Checkpoint,
    workers: Workers,
    loss: Loss | None = None,
) -> tuple[UnrolledModel, int]:
    """The model, and its steps. Continue from the checkpoint if any, and write it every minute.

    Another `loss` than the squared error may learn too, so it sees each batch whole and in turn.
    """
    torch.set_num_threads(workers.threads if loss else 1)  # idle ones would spin beside the shares'
    shares = max(min(workers.threads, schedule.batch // LEAST_SHARE), 1)
    trainer = _Trainer(model, device, 1 if device.type == "cuda" or loss else shares, loss)
    if checkpoint.path.exists():
        trainer.resume(checkpoint)
    torch.manual_seed(schedule.seed + trainer.steps)
    # Making an example takes a fair part of learning from it, so each is used several times. A GPU
    # needs every core to feed it even so.
    batches, steps, feeders = (4, 32, workers.threads) if trainer.gpu and not loss else (1, 3, 0)
    steps *= schedule.reuse
    source = ExampleDataset(
        examples, model, batches * schedule.batch, [schedule.seed, trainer.steps]
    )
    buffer = ReplayBuffer(next(iter(source)), CHUNKS_IN_BUFFER, device)
    chunks = iter(DataLoader(source, batch_size=None, num_workers=feeders))

    def step() -> None:
        trainer.step(buffer.draw(schedule.batch))

    if trainer.gpu:
        torch.cuda.set_device(buffer.count.device)
    advance = _as_graph(step) if trainer.gpu and not loss else step
    start, saved = monotonic() - trainer.seconds, trainer.seconds
    while trainer.seconds < schedule.seconds:
        buffer.add(next(chunks))
        trainer.steps += steps
        warmth = min(trainer.steps / (WARM_UP_STEPS * batches), 1)
        trainer.rate_scale.fill_(
            schedule.rate_scale * warmth * (1 - trainer.seconds / schedule.seconds)
        )
        for _ in range(steps):
            advance()
        trainer.seconds = monotonic() - start
        if trainer.seconds > saved + SECONDS_PER_CHECKPOINT:
            trainer.save(checkpoint)
            saved = trainer.seconds
        workers.report(min(trainer.seconds / schedule.seconds, 1))
    return trainer.lista.model(model), trainer.steps
