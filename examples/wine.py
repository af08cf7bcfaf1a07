"""Do wines from two cultivars differ? And do two random halves of one cultivar?

The data are the UCI wine measurements (Forina et al.) that ship with scikit-learn.
"""

import numpy as np
import twosample as ts
from sklearn.datasets import load_wine

measurements, cultivar = load_wine(return_X_y=True)

print("First cultivar against second")
print(ts.compare(measurements[cultivar == 0], measurements[cultivar == 1], rng=0))

print("\nRandom halves of the second")
shuffled = np.random.default_rng(0).permutation(measurements[cultivar == 1])
print(ts.compare(shuffled[::2], shuffled[1::2], rng=0))
