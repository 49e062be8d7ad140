"""Objectives that are a mean over rows, and the estimators that any of them gets: batches, SVRG and SARAH."""
