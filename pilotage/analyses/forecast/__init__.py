"""Forecasts of journeys, and their scores."""
