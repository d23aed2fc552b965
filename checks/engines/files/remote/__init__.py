"""A folder in S3, Google Cloud Storage or Azure. Its files are read in ranges, where they lie."""
