"""What is wrong with an agent: five questions put to its runs, and the findings that they support."""
