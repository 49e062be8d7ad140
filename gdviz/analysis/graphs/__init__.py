"""What is drawn of a network: its layout, its predictions and its loss landscape."""
