"""One handler for each command. `mikado.gates.verbs` lists them."""
