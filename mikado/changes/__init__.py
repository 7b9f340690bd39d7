"""What an attempt did to the declarations of the files that it changed."""
