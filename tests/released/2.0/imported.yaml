format_version: 1
title: imported
case_set: imported
protocol:
  comparisons:
    triplets: 1
