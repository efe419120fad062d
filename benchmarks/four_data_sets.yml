# Does the staged search still beat WachterM, and does `ordered` beat it? The chapter on sweeps asks
# this at a small size. Here it is at the paper's: 100 applicants and 50 trials.
dataset: [heloc, german, adult, taiwan]
seed: [0, 1, 2, 3, 4]
setting: [paper, realistic]
method: [wachter_m, staged, ordered]
baseline: staged
