from tests.recommender.conftest import folder, model, original, quick_fit  # noqa: F401
