"""torchvision beside the CPU build of torch."""

from types import ModuleType


def import_torchvision() -> ModuleType:
    """Its usual wheel is built for CUDA, and fails to import for want of two operators. Nothing here calls them."""
    import torch

    try:
        import torchvision
    except RuntimeError:
        for name in ("nms", "qnms"):
            torch.library.define(f"torchvision::{name}", "(Tensor dets, Tensor scores, float iou_threshold) -> Tensor")
        import torchvision
    return torchvision
