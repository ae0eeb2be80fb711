-- Each store keeps its own migrations, so each needs a database.
CREATE DATABASE catalog;
CREATE DATABASE mlflow;
CREATE DATABASE optuna;
CREATE DATABASE prefect;
