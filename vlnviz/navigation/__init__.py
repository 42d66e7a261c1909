"""Running agents: rollouts and their traces."""
