"""Build, test and debug GPU offload code across vendors, modes and drivers."""
