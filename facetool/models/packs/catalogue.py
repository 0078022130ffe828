"""The model files that facetool knows by their hash, and which of them it can download."""

from dataclasses import dataclass

from facetool.features.embedding import EmbeddingSettings

HUB = "https://huggingface.co"
INSIGHTFACE_FILES = frozenset({"w600k_r50.onnx", "w600k_mbf.onnx", "glintr100.onnx"})
ARCFACE_SETTINGS = EmbeddingSettings(mean=(127.5,) * 3, std=(127.5,) * 3)


@dataclass(frozen=True)
class Descriptor:
    """What a model is called, where it comes from, and how it wants its input."""

    name: str
    title: str
    licence: str
    source: str
    settings: EmbeddingSettings | None
    """None for the detector."""
    warning: str | None = None


@dataclass(frozen=True, kw_only=True)
class KnownFile(Descriptor):
    """A published model file, with its hash and its size in bytes."""

    file_name: str
    sha256: str
    size: int


YUNET = KnownFile(
    name="yunet",
    title="YuNet face detector",
    licence="MIT",
    source=f"{HUB}/opencv/face_detection_yunet",
    file_name="face_detection_yunet_2023mar.onnx",
    sha256="8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    size=232_589,
    settings=None,
)
SFACE = KnownFile(
    name="sface",
    title="SFace",
    licence="Apache-2.0",
    source=f"{HUB}/opencv/face_recognition_sface",
    file_name="face_recognition_sface_2021dec.onnx",
    sha256="0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
    size=38_696_353,
    settings=EmbeddingSettings(mean=(0.0,) * 3, std=(1.0,) * 3),
)
AURAFACE = KnownFile(
    name="auraface",
    title="AuraFace v1",
    licence="Apache-2.0",
    source=f"{HUB}/fal/AuraFace-v1",
    file_name="glintr100.onnx",
    sha256="a7933ea5330113b01c9b60351d8f4c33003f145d8470ac5f0e52ee2effe25c60",
    size=260_694_151,
    settings=ARCFACE_SETTINGS,
)
DLIB = KnownFile(
    name="dlib",
    title="dlib ResNet",
    licence="public domain",
    source="https://github.com/davisking/dlib-models",
    file_name="dlib_face_recognition_resnet_model_v1.dat",
    sha256="55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
    size=22_466_066,
    settings=EmbeddingSettings(
        mean=(122.782, 117.001, 104.298),
        std=(256.0,) * 3,
        size=(150, 150),
        # Where facetool's points lie in dlib's own crops of LFW's training photos, spread by 4%:
        # the tighter crop matches better there.
        points=((46.5, 45.5), (101.5, 45.6), (73.9, 77.3), (48.6, 102.6), (99.3, 102.7)),
        metric="euclidean",
        limit=0.635,
        mirror=True,
    ),
)
KNOWN_FILES = (YUNET, SFACE, AURAFACE, DLIB)


@dataclass(frozen=True)
class Download:
    """A model on its makers' hub page, which comes with the detector."""

    model: KnownFile

    @property
    def files(self) -> tuple[KnownFile, ...]:
        return YUNET, self.model

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def page(self) -> str:
        return self.model.source

    def __str__(self) -> str:
        licences = f"{self.model.licence}, YuNet {YUNET.licence}"
        return f"{self.model.title} ({self.size / 1e6:.0f} MB; {licences})"


DOWNLOADS = {model.name: Download(model) for model in (SFACE, AURAFACE)}
RECOMMENDED = SFACE.name
"""The download that a new workspace is offered: the small one, free for any use."""


def insightface(name: str) -> Descriptor:
    """Describe one of InsightFace's recognition models, which are known by file name alone."""
    return Descriptor(
        name,
        f"InsightFace {name}",
        "non-commercial research only",
        "https://github.com/deepinsight/insightface",
        ARCFACE_SETTINGS,
        "InsightFace releases its models for non-commercial research only. "
        "Check that your use is allowed before you rely on this model.",
    )
