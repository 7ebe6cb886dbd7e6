"""Having a language model answer a study."""
