"""The recogniser as users hold it: trained, adapted, calibrated and stored."""
