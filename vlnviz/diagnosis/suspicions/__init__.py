"""The defects that a diagnosis looks for: each with its test, its sentence and the success at stake."""
