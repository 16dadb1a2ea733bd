"""Teach the embedder to tell a message's task and language: a low-rank adapter and two heads."""

import argparse
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from question_answering.llm.catalog import ENCODERS
from question_answering.llm.convert_encoder import Tensors
from question_answering.llm.download import fetch_originals, pull
from question_answering.llm.encoder import TASK_ADAPTER, Encoder
from question_answering.request import Task
from question_answering.settings import load_settings

RANK, BATCH, RATE, DROPOUT = 8, 32, 3e-3, 0.1
LAYERS, HEADS, WIDTH = 12, 12, 384
ATTENTION = ("attention.self.query", "attention.self.key", "attention.self.value")
ADAPTED = (*ATTENTION, "attention.output.dense", "intermediate.dense", "output.dense")
NAMES = {"task": [*map(str, Task)], "language": ["en", "ko", "ja", "zh", "es", "fr", "de", "pt", "it"]}
Labels = tuple[int, int]  # places in NAMES
Example = tuple[list[int], Labels]


def read_requests() -> list[tuple[str, Labels]]:
    rows = {}
    for path in sorted(Path(__file__).with_name("requests").glob("*.txt")):
        for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
            if line.startswith("## "):
                labels = NAMES["task"].index(line[3:].strip()), NAMES["language"].index(path.stem[:2])
            else:
                rows[line.replace("\\n", "\n")] = labels
    return list(rows.items())


class Classifier(nn.Module):
    """BERT's forward pass, with the adapter."""

    def __init__(self, tensors: Tensors) -> None:
        super().__init__()
        self.fixed = {
            name: torch.tensor(tensors.read(name)) for name in tensors.entries if "_ids" not in name
        }
        self.names = [f"encoder.layer.{layer}.{part}" for layer in range(LAYERS) for part in ADAPTED]
        shapes = [self.fixed[f"{name}.weight"].shape for name in self.names]
        self.down = nn.ParameterList(torch.randn(RANK, size) / size**0.5 for _, size in shapes)
        self.up = nn.ParameterList(torch.zeros(size, RANK) for size, _ in shapes)
        self.heads = nn.ModuleDict({head: nn.Linear(WIDTH, len(names)) for head, names in NAMES.items()})
        self.fixed |= {f"{name}.weight": self.fixed[f"{name}.weight"].bfloat16() for name in self.names}

    def forward(self, tokens: Tensor, mask: Tensor) -> list[Tensor]:
        fixed = self.fixed
        x = (
            fixed["embeddings.word_embeddings.weight"][tokens]
            + fixed["embeddings.token_type_embeddings.weight"][0]
        )
        x = x + fixed["embeddings.position_embeddings.weight"][: tokens.shape[1]]
        x = functional.dropout(self._norm(x, "embeddings.LayerNorm"), DROPOUT, self.training)
        for block in (f"encoder.layer.{layer}" for layer in range(LAYERS)):
            q, k, v = (
                self._linear(x, f"{block}.{p}").unflatten(2, (HEADS, -1)).transpose(1, 2) for p in ATTENTION
            )
            attended = (
                functional.scaled_dot_product_attention(q, k, v, mask[:, None, None])
                .transpose(1, 2)
                .flatten(2)
            )
            x = self._norm(
                x + self._linear(attended, f"{block}.attention.output.dense"),
                f"{block}.attention.output.LayerNorm",
            )
            wide = functional.gelu(self._linear(x, f"{block}.intermediate.dense"))
            x = self._norm(x + self._linear(wide, f"{block}.output.dense"), f"{block}.output.LayerNorm")
        mean = (x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return [head(mean) for head in self.heads.values()]

    def _linear(self, x: Tensor, name: str) -> Tensor:
        at, x = self.names.index(name), x.bfloat16()
        plain = functional.linear(x, self.fixed[f"{name}.weight"], self.fixed[f"{name}.bias"].bfloat16())
        return plain + x @ self.down[at].T.bfloat16() @ self.up[at].T.bfloat16()

    def _norm(self, x: Tensor, name: str) -> Tensor:
        return functional.layer_norm(
            x, (WIDTH,), self.fixed[f"{name}.weight"], self.fixed[f"{name}.bias"], 1e-12
        )

    def save(self) -> None:
        arrays = {name.replace(".", "_"): values.numpy() for name, values in self.heads.state_dict().items()}
        for name, down, up in zip(self.names, self.down, self.up, strict=True):
            arrays[f"{name}.down"], arrays[f"{name}.up"] = (
                m.detach().T.contiguous().half().numpy() for m in (down, up)
            )
        np.savez(TASK_ADAPTER, **arrays, **{f"{head}_names": names for head, names in NAMES.items()})


def batches(examples: Sequence[Example]) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
    """Of about one length each, so that little is spent on padding."""
    ordered = sorted(examples, key=lambda example: len(example[0]) * random.uniform(0.85, 1.15))
    groups = [ordered[at : at + BATCH] for at in range(0, len(ordered), BATCH)]
    for group in random.sample(groups, len(groups)):
        tokens = nn.utils.rnn.pad_sequence([torch.tensor(ids) for ids, _ in group], True, -1)
        yield tokens.clamp(min=0), tokens >= 0, torch.tensor([label for _, label in group])


def as_typed(text: str) -> str:
    """Capitals and closing marks must not decide."""
    return random.choice([text, text, text.lower().rstrip("?.!"), text[:1].upper() + text[1:]])


@torch.no_grad()
def report(model: Classifier, examples: Sequence[Example]) -> None:
    model.eval()
    tasks, misses = NAMES["task"], Counter[str]()
    for tokens, mask, labels in batches(examples):
        pairs = zip(labels[:, 0], model(tokens, mask)[0].argmax(1), strict=True)
        misses.update(f"{tasks[true]} as {tasks[guessed]}" for true, guessed in pairs if true != guessed)
    print(
        f"{1 - misses.total() / len(examples):.1%} of {len(examples)} held out;",
        misses.most_common(8),
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--held-out", type=int, default=400)
    arguments, settings = parser.parse_args(), load_settings()
    random.seed(0)
    torch.manual_seed(0)
    torch.set_num_threads(settings.threads or torch.get_num_threads())
    tokenize, rows = Encoder(pull("embedder", settings), 1).single, read_requests()
    with TemporaryDirectory() as folder:
        fetch_originals(ENCODERS["embedder"], Path(folder), settings, lambda text, fraction: None)
        model = Classifier(Tensors(Path(folder, "model.safetensors")))
    random.shuffle(rows)
    held, rows = rows[: arguments.held_out], rows[arguments.held_out :]
    optimizer = torch.optim.AdamW(model.parameters(), RATE, fused=True)
    steps = arguments.epochs * -(-len(rows) // BATCH)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / 40, 1 - step / steps)
    )
    for _ in range(arguments.epochs):
        model.train()
        for tokens, mask, labels in batches([(tokenize(as_typed(text)), labels) for text, labels in rows]):
            tasks, languages = model(tokens, mask)
            loss = functional.cross_entropy(tasks, labels[:, 0], label_smoothing=0.02)
            (loss + 0.3 * functional.cross_entropy(languages, labels[:, 1])).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        report(model, [(tokenize(text), labels) for text, labels in held])
        model.save()


if __name__ == "__main__":
    main()
