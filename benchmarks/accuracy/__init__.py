"""How well the method attributes mimics and copies, and how seldom it accuses the innocent."""
