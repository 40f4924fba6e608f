"""The features of the paper: fHOG and SSHMG."""
