"""The models that we can download, best first, each pinned to a revision and to checksums."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from question_answering.errors import ModelError
from question_answering.settings import Settings

KIB, MB, GB = 1024, 10**6, 10**9


@dataclass(frozen=True, slots=True)
class File:
    name: str
    size: int
    sha256: str


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    summary: str
    repository: str
    revision: str
    files: tuple[File, ...]
    size: int  # on disk, when finished
    cache_per_token: int  # bytes of attention cache
    quantize_to: str | None = None  # set where the files are safetensors, to be converted here
    languages: tuple[str, ...] | None = None  # None: many
    min_cores: int = 1
    min_memory: int = 0
    is_encoder: bool = False

    @property
    def download_size(self) -> int:
        return sum(file.size for file in self.files)

    def path(self, settings: Settings) -> Path:
        return settings.models_dir / (f"encoders/{self.name}" if self.is_encoder else f"{self.name}.gguf")


def _qwen(
    name: str, summary: str, model: str, revision: str, size: int, sha256: str, cache_kib: int, **needs: Any
) -> Entry:
    file = File(f"{model}-Q4_K_M.gguf", size, sha256)
    return Entry(
        name, summary, f"unsloth/{model}-GGUF", revision, (file,), size, cache_kib * KIB, None, None, **needs
    )


def _smollm2(
    parameters: str,
    summary: str,
    revision: str,
    config: File,
    weights: File,
    kind: str,
    size: int,
    cache_kib: int,
) -> Entry:
    tokenizer = (
        File("tokenizer.json", 2_104_556, "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"),
        File(
            "tokenizer_config.json", 3764, "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df"
        ),
    )
    name, repository = f"smollm2-{parameters.lower()}", f"HuggingFaceTB/SmolLM2-{parameters}-Instruct"
    files = (config, *tokenizer, weights)
    return Entry(name, summary, repository, revision, files, size, cache_kib * KIB, kind, ("en",))


ENTRIES = (
    _qwen(
        "qwen3-4b",
        "The best answers, in many languages",
        "Qwen3-4B-Instruct-2507",
        "a06e946bb6b655725eafa393f4a9745d460374c9",
        2_497_281_120,
        "3605803b982cb64aead44f6c1b2ae36e3acdb41d8e46c8a94c6533bc4c67e597",
        cache_kib=144,
        min_cores=4,
        min_memory=7 * GB,  # a machine sold with 8 GB reports less
    ),
    _qwen(
        "qwen3.5-2b",
        "For small machines, in many languages",
        "Qwen3.5-2B",
        "f6d5376be1edb4d416d56da11e5397a961aca8ae",
        1_280_835_840,
        "aaf42c8b7c3cab2bf3d69c355048d4a0ee9973d48f16c731c0520ee914699223",
        cache_kib=12,
    ),
    _qwen(
        "qwen3-1.7b",
        "A little smaller and weaker, in many languages",
        "Qwen3-1.7B",
        "d7f544eead698dbd1f15126ef60b45a1e1933222",
        1_107_409_472,
        "b139949c5bd74937ad8ed8c8cf3d9ffb1e99c866c823204dc42c0d91fa181897",
        cache_kib=112,
    ),
    Entry(
        "smollm3-3b",
        "Six European languages; the model of our benchmarks",
        "HuggingFaceTB/SmolLM3-3B",
        "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
        (
            File(
                "chat_template.jinja",
                5_572,
                "a67c8ce5792ac7cabbdd2c00d55bcea8e5f634408502ac27473e5a02366cab39",
            ),
            File("config.json", 1_915, "c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1"),
            File(
                "tokenizer.json",
                17_208_819,
                "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005",
            ),
            File(
                "tokenizer_config.json",
                50_387,
                "59a64b39f05ee0acf7479bbccf99a44d9e481c1a4a494eb03838ae3c35eb29be",
            ),
            File(
                "model-00001-of-00002.safetensors",
                4_966_315_264,
                "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",
            ),
            File(
                "model-00002-of-00002.safetensors",
                1_183_919_744,
                "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",
            ),
        ),
        size=1850 * MB,
        cache_per_token=72 * KIB,
        quantize_to="Q4_0",
        languages=("en", "fr", "es", "de", "it", "pt"),
    ),
    Entry(
        "granite-3.3-2b",
        "Twelve languages, Korean among them",
        "ibm-granite/granite-3.3-2b-instruct",
        "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
        (
            File("config.json", 787, "9202d328d8368958aab7dad89a8e6aa35c250b3a2eedd2d8850ee0bcceca65f6"),
            File(
                "tokenizer.json",
                3_476_578,
                "91168e938f05796aa6dcca7e485e4b30ab52785320c7a6391ecef86e6c84681e",
            ),
            File(
                "tokenizer_config.json",
                9_930,
                "f65a6a5a911424c85f157c40cfbdf06e025814c755480ba2e998d7fba1178664",
            ),
            File(
                "model-00001-of-00002.safetensors",
                4_999_999_840,
                "12880d33c0ad4726af5cf8c07406905f9b496253c58ee46f52be8bde8ccf2254",
            ),
            File(
                "model-00002-of-00002.safetensors",
                67_121_712,
                "a8757c5bf7627933e7fddbd9bab0533491b4dc0962820e0617f356ca1a379ffa",
            ),
        ),
        size=1480 * MB,
        cache_per_token=80 * KIB,
        quantize_to="Q4_0",
        languages=("en", "de", "es", "fr", "ja", "pt", "ar", "cs", "it", "ko", "nl", "zh"),
    ),
    _qwen(
        "qwen3.5-0.8b",
        "For very little memory, and much weaker",
        "Qwen3.5-0.8B",
        "6ab461498e2023f6e3c1baea90a8f0fe38ab64d0",
        532_517_120,
        "bd258782e35f7f458f8aced1adc053e6e92e89bc735ba3be89d38a06121dc517",
        cache_kib=12,
    ),
    _smollm2(
        "1.7B",
        "English only; quick, and weaker",
        "31b70e2e869a7173562077fd711b654946d38674",
        File("config.json", 908, "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea"),
        File(
            "model.safetensors",
            3_422_777_952,
            "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
        ),
        "Q4_0",
        size=1015 * MB,
        cache_kib=192,
    ),
    _smollm2(
        "360M",
        "English only; fast, and often wrong",
        "a10cc1512eabd3dde888204e902eca88bddb4951",
        File("config.json", 846, "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee"),
        File(
            "model.safetensors",
            723_674_912,
            "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
        ),
        "Q8_0",
        size=386 * MB,
        cache_kib=40,
    ),
    _smollm2(
        "135M",
        "English only; for tests, too weak for research",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        File("config.json", 861, "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a"),
        File(
            "model.safetensors",
            269_060_552,
            "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
        ),
        "Q8_0",
        size=145 * MB,
        cache_kib=23,
    ),
)
CATALOG = {entry.name: entry for entry in ENTRIES}


def _encoder(name: str, summary: str, repository: str, revision: str, size: int, *files: File) -> Entry:
    return Entry(name, summary, repository, revision, files, size, 0, "int8", is_encoder=True)


_ENCODERS = (
    _encoder(
        "embedder",
        "Tells what a request asks for, in 50 languages",
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        222 * MB,
        File("config.json", 645, "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e"),
        File(
            "sentencepiece.bpe.model",
            5_069_051,
            "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
        ),
        File(
            "model.safetensors",
            470_641_600,
            "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        ),
    ),
    _encoder(
        "ranker",
        "Picks the passages that answer, in English",
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        37 * MB,
        File("config.json", 794, "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc"),
        File("vocab.txt", 231_508, "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3"),
        File(
            "model.safetensors",
            90_870_598,
            "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
        ),
    ),
    _encoder(
        "reader",
        "Finds the answer in a passage, in English",
        "deepset/roberta-base-squad2",
        "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
        167 * MB,
        File("config.json", 571, "64fa58495a722d57609c22f199824bfe98c19be068136a70c268214a08cb8060"),
        File("merges.txt", 456_318, "1ce1664773c50f3e0cc8842619a93edc4624525b728b188a9e0be33b7726adc5"),
        File("vocab.json", 898_822, "06b4d46c8e752d410213d9548eb27a54db70fda0319b6271fb8d59dead5e1cab"),
        File(
            "model.safetensors",
            496_254_442,
            "ac5db66fdcfecb400345d09787b71009d60805ef9883451071669cf951b5e2c7",
        ),
    ),
    _encoder(
        "checker",
        "Tells whether a sentence follows from its quote, in English",
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
        "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
        326 * MB,
        File("config.json", 1090, "a6c616d6dabeacf90fd0e776c741d3f0f30a05533ccf0bd3b5b62e94cfaa8d57"),
        File("tokenizer.json", 8_656_646, "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202"),
        File(
            "model.safetensors",
            368_877_646,
            "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
        ),
    ),
    _encoder(
        "multilingual-ranker",
        "Picks the passages that answer, across languages",
        "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1",
        "1427fd652930e4ba29e8149678df786c240d8825",
        222 * MB,
        File("config.json", 891, "cc2cfe51aa3fd759d21d21acf5dfd6994aa67a3c9210636d22e143699d336c77"),
        File(
            "sentencepiece.bpe.model",
            5_069_051,
            "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
        ),
        File(
            "model.safetensors",
            470_592_698,
            "5daeca2481a76b5976a2bdc32f0a78532b6716da4f8cd3ff59460ef8d2f359b4",
        ),
    ),
)
ENCODERS = {entry.name: entry for entry in _ENCODERS}


def find(name: str) -> Entry:
    if name.lower() in ENCODERS:
        return ENCODERS[name.lower()]
    if name.lower() not in CATALOG:
        raise ModelError(f"The catalog has no model named {name!r}. Choose one of: {', '.join(CATALOG)}.")
    return CATALOG[name.lower()]


def readable_size(size: float) -> str:
    return f"{size / GB:.1f} GB" if size >= GB else f"{size / MB:.0f} MB"
