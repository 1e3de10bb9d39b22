"""Dynamic resource allocation: pods that claim the devices which drivers publish in ResourceSlices."""
