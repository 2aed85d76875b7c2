"""What a language model is asked, through an OpenAI-compatible endpoint that the user has configured."""
