"""What programs and notebooks hold: a lab, and the tables and figures that it gives."""
