"""Co-segmentation on arrays. Nothing here imports bpy."""

from .annotation import UNKNOWN, Annotation, Seed
from .mesh import Mesh, Texture
from .model_file import load_model, save_model
from .pipeline import METHODS, Segmentation, analyse, label, learn, learning_set, segment
from .shape import Model, Result, Settings, Shape
from .suggestion import suggest, summarise
from .texels import label_points

__all__ = [
    "METHODS",
    "UNKNOWN",
    "Annotation",
    "Mesh",
    "Model",
    "Result",
    "Seed",
    "Segmentation",
    "Settings",
    "Shape",
    "Texture",
    "analyse",
    "label",
    "label_points",
    "learn",
    "learning_set",
    "load_model",
    "save_model",
    "segment",
    "suggest",
    "summarise",
]
