"""The one impostor model, and what follows from it: false match rates and standing out."""
