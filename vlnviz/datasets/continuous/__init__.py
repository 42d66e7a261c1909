"""R2R-CE and RxR-CE: the episode files of Habitat's agents, and the results that their programs write."""
