"""What `may_alias` asks when `points_to` says too little: order and calling context count here."""
