"""The report on forecasts."""
