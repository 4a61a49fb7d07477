import numpy as np


class Model:
    def fit(self, examples, context):
        self.predict_proba(["kart"])

    def predict_proba(self, texts):
        from helper import COLUMN

        return np.eye(2)[[COLUMN] * len(texts)]

    def save(self, folder):
        pass

    @classmethod
    def load(cls, folder):
        return cls()
