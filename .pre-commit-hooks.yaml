- id: mikado-validate
  name: Validate Mikado graphs
  description: Checks .mikado.md files by the rules of the mikado/graph check.
  entry: mikado-bot validate
  language: python
  files: \.mikado\.md$
