"""The engine behind every comparison of methods: ours, the papers' and the user's."""
