"""From files to journeys and trials. Nothing here imports PyMC."""
