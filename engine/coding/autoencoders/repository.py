"""An autoencoder's repository on the Hugging Face hub."""

from huggingface_hub import HfApi

from engine.models.hub import HubFiles


class Repository(HubFiles):
    noun, other_way = "autoencoder", "give a copy of its folder"

    def shapes(self, name: str) -> dict[str, list[int]]:
        """Of the tensors in a safetensors file, from its first bytes alone."""
        with self.explaining():
            header = HfApi().parse_safetensors_file_metadata(self.model, name, revision=self.revision)
        return {key: each.shape for key, each in header.tensors.items()}
