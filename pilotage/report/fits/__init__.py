"""What every report says and shows of its sampling."""
