"""The replication of the GMM-VRD paper: its protocol, experiments, results and claims."""
