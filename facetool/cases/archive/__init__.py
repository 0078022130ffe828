"""The `.ftcase` file, in which a case travels to another workspace."""
